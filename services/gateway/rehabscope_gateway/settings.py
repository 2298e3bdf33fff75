"""The gateway's settings, each from the variable REHABSCOPE_ and its name. docs/operations.md describes them."""

from pydantic import Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from rehabscope.errors import BadRequest
from rehabscope.settings import data_dir


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="REHABSCOPE_", env_ignore_empty=True, frozen=True)

    database_url: str = Field(default_factory=lambda: f"sqlite:///{data_dir().absolute() / 'records.sqlite'}")
    files_url: str = Field(default_factory=lambda: (data_dir().absolute() / "files").as_uri())
    jobs: int = Field(default=1, ge=1)  # at once, in one gateway
    most_queued: int = Field(default=1000, ge=1)  # for one tenant
    attempts: int = Field(default=5, ge=1)
    lease_s: float = Field(default=15, gt=0)
    media_days: float = Field(default=30, ge=0)
    upload_hours: float = Field(default=24, gt=0)
    first_key: bool = True
    vendors: str = ""
    vendor_selector: str = ""
    vendor_namespace: str = "default"
    vendor_models: str = ""
    vendor_timeout_s: float = Field(default=30, gt=0, le=3600)
    oidc_issuer: str = ""
    oidc_audience: str = ""
    oidc_jwks_url: str = ""
    oidc_tenant_claim: str = ""

    @model_validator(mode="after")
    def _whole_provider(self) -> Settings:
        if len({bool(self.oidc_issuer), bool(self.oidc_audience), bool(self.oidc_jwks_url)}) > 1:
            raise ValueError("OIDC_ISSUER, OIDC_AUDIENCE and OIDC_JWKS_URL go together")
        return self


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        name = f"REHABSCOPE_{str(fault['loc'][0]).upper()}" if fault["loc"] else "A REHABSCOPE_ variable"
        raise BadRequest(f"{name} is wrong ({fault['msg']}). Correct it.") from None
