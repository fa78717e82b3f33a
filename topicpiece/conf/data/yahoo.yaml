# Zhang et al.'s yahoo_answers_csv: the archive, its folder, or train.csv.
# Set data.path to it.
dataset: yahoo
