"""What each command does. A workflow returns a value, and prints nothing."""
