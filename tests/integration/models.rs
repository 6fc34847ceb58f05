//! The ops of neural networks, and exported models.
