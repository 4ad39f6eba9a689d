"""Text in, topics out: `plsakit.fit`, `plsakit.load` and the object that they return."""
