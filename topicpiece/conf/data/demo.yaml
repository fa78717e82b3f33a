# With no path, a job takes the State of the Union paragraphs. Set data.path for your own texts.
path: null
