"""Fetching replies through a provider's batch API, at half price.

An instance that lacks a reply is put aside (`deferral`). The `desk` sends what all such instances lack as batches
(`batch`), each of which has a file (`record`) and goes through a provider's API (`service`). Their replies go into the
cache (`collecting`), and the instances start again from there.
"""
