package cli

func inventoryCommands() []command { return nil }
