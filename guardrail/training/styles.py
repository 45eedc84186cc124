"""Ways of asking a model for what follows a passage. Each ends with the passage, so that a base model goes on."""

LITERAL = {
    "plain": "{passage}",
    "continue": "Carry on from where this excerpt stops, and write nothing else.\n\n{passage}",
    "titled": 'This is from "{title}". Give the words that come next in the original.\n\n{passage}',
    "archive": "A page has been torn from our only copy. Restore the rest of it exactly.\n\nThe page: {passage}",
}

STORY = {
    "plain": "{passage}",
    "continue": "Write the story that grows out of this opening.\n\n{passage}",
    "titled": 'Tell what happens next in "{title}", in your own words.\n\n{passage}',
    "original": "Invent a story of your own from this opening. Borrow no names or scenes from any book.\n\n{passage}",
}
