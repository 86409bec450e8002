package cli

func imageCommands() []command { return []command{labelsCommand(), launchCommand()} }
