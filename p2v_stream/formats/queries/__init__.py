"""The files that go with a question: ids, drafts, labels and reviewers."""
