# Set model.metadata to a list of columns.
name: dmr
