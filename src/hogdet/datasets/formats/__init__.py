"""One module for each label format: `recognises` a parsed file, and `read`s it."""
