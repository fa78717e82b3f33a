name: ${topicpiece.usual_tokenizer:${model.name}}
