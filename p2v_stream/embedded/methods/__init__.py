"""The methods of `P2V` that ask the library, one file for each subject."""
