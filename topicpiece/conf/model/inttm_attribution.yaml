# @package _global_
# IntTM with our ranking of words. The key is apart, so that one sweep can hold the paper's too.
model:
  name: inttm
recovery:
  method: attribution
