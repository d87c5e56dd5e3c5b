# The browser of test/python/test_page.py. Firefox's package lists none of its libraries.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - firefox=157
  - geckodriver=0.37
  - alsa-lib
  - dbus
  - fonts-conda-forge
  - gtk3
