# Our own ways, where a paper's differ. docs/strategies.md lists the differences
