import gc
import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "freshlane.settings")
application = get_wsgi_application()

# Load every view now, and spare each full collection a walk over all that they import.
get_resolver().check()
gc.freeze()
