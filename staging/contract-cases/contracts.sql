SELECT set_global('HAS_CONTRACT', EXISTS (SELECT 1 FROM agreement WHERE status = 'active'));

-- The last statement gives the population's rows.
SELECT id FROM agreement WHERE status = 'active';
