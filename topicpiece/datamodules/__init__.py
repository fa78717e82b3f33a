"""From sparse counts to batches on the device, with their order and the validation split."""
