name: auto # the model's usual
