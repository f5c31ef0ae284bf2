#include "cli/settings.h"

const struct option_set registry_options = {
    OPTION_SET({"schema-registry", "URLS", OPTION_TEXT, SETTING(engine.registry.urls),
                .help = "where Avro's schemas are, separated by commas"},
               {"schema-registry-user", "NAME", OPTION_TEXT, SETTING(engine.registry.user),
                .help = "for basic authentication"},
               {"schema-registry-password", "TEXT", OPTION_TEXT, SETTING(engine.registry.password),
                .help = "best given in the config file, as ${NAME}"},
               {"schema-registry-ca", "FILE", OPTION_PATH, SETTING(engine.registry.ca_file),
                .help = "a PEM certificate to trust"},
               {"schema-registry-cert", "FILE", OPTION_PATH,
                SETTING(engine.registry.certificate_file), .help = "a PEM client certificate"},
               {"schema-registry-key", "FILE", OPTION_PATH, SETTING(engine.registry.key_file),
                .help = "its private key"})};
