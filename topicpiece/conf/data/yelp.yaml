# Zhang et al.'s yelp_review_full_csv: the archive, its folder, or train.csv.
# Set data.path to it.
dataset: yelp
