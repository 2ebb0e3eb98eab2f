"""Reading the files that users bring, and writing results."""
