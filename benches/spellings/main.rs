//! Times several spellings of each op beside one another, on one thread.
//!
//! The arguments choose the ops. With `--profile`, each spelling also shows its kernels and remarks.

mod attention;
mod images;
mod layers;
mod products;
mod spellings;

fn main() {
    fastrand::seed(0);
    println!("{:44}{:>18}{:>18}", "", "static sizes", "dynamic sizes");
    println!(
        "{:44}{}",
        "",
        format!("{:>10}{:>8}", "µs", "ratio").repeat(2)
    );
    products::run();
    layers::run();
    attention::run();
    images::run();
}
