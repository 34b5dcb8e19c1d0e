# Keeps a local copy of a remote folder: new and changed files are copied byte for byte, under the
# same paths. A file that is removed from the server stays in the copy.
#
# VENDOR is a login, such as acme@files.vendor.example:2222.
# Relative paths count from this file's folder.
name: folder-sync

source:
  url: sftp://${VENDOR}/~/reports/**
  key: keys/vendor
  known_hosts: keys/known_hosts

destination:
  url: ~/reports/
