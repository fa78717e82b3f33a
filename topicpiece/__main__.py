"""`python -m topicpiece`."""

from topicpiece.cli import main

raise SystemExit(main())
