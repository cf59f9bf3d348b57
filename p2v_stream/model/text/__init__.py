"""Papers as weighted terms, and the links between those whose terms are most alike."""
