"""The WSGI application, for gunicorn."""

import gc
import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "freshlane.settings")
application = get_wsgi_application()

# Import every view now, then freeze those objects so that garbage collection skips them.
get_resolver().check()
gc.freeze()
