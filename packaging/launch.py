"""The entry point of the built program."""

from bingli.gui.main import main

main()
