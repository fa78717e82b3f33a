_target_: pytorch_lightning.loggers.CSVLogger
save_dir: null # the run's logs folder
name: csv
