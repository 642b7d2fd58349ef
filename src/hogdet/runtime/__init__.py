"""What every kernel runs on: compilation, explicit vectors and threads."""
