"""Who runs the blocks of documents."""
