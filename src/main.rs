fn main() -> std::process::ExitCode {
    skillfit::cli::main()
}
