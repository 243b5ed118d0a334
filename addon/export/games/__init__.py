"""The selected figures and vehicles as a game wants them: a plain skeleton, with every clip."""
