# Kaggle's arXiv data set: the zip, or arxiv-metadata-oai-snapshot.json.
# Set data.path to it.
dataset: arxiv
