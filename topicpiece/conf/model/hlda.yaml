name: hlda
