package cli

func serviceCommands() []command { return nil }
