"""The trainer's followers. Each is a process that reads the state folder and fills one place."""
