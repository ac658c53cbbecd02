"""What an engineer uses to set up a project and try its rules: init, add, check, backtest and the demo."""
