fn main() -> std::process::ExitCode {
    skillfit::main()
}
