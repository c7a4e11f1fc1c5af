"""The paths of the hub's lane endpoints, relative to the hub's address."""

ENROLLMENT = "api/v1/lane/enrollment"
UPLOADS = "api/v1/lane/uploads"
TOKEN = "api/v1/lane/token"
PICTURES = "api/v1/lane/pictures"
MODEL = "api/v1/lane/model"
PARTS = "api/v1/lane/parts"
