"""What the verbs return: the records of `itemfair.results`, with printing, plots and saving."""
