"""The files on disk: header, store, history, diary and record formats, secret scan."""
