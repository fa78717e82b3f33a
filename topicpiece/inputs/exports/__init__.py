"""What other programs export: references, news searches, chats and surveys.

`kinds` tells them apart, and `unreadable` names those that have no reader.
"""
