# Needs the extra `tensorboard`.
_target_: pytorch_lightning.loggers.TensorBoardLogger
save_dir: null # the run's logs folder
name: tensorboard
default_hp_metric: false
