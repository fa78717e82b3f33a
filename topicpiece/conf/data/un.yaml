# The UN General Debate Corpus: the archive of speeches, or its TXT folder.
# Set data.path to it.
dataset: un
