"""Train with Hydra: `python train.py -m model=prodlda,combined_tm`. See docs/sweeps.md."""

from topicpiece.sweep import main

if __name__ == "__main__":
    main()
