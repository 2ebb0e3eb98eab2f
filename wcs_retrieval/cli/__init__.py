"""The commands. They import the library late, so that --help answers at once."""
