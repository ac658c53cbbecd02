-- The history of the project beside this file, as the first release stored it. Never edit it.
create schema "DQ_HISTORY";

CREATE TABLE DQ_HISTORY.alerts(attempt_id VARCHAR, run_date DATE, alert_number BIGINT, rule_key VARCHAR, rule_name VARCHAR, table_name VARCHAR, cause_table_name VARCHAR, "domain" VARCHAR, "owner" VARCHAR, opened_at TIMESTAMP WITH TIME ZONE, opened_on DATE, message VARCHAR, how_to_fix VARCHAR, file_url VARCHAR);
comment on table DQ_HISTORY.alerts is 'Managed by dq-monitor';
insert into DQ_HISTORY.alerts values
(null, null, 1, 'rd785053932ae4c68', 'has_country', 'vendors', 'vendors', 'buying', 'vendor-master@example.com', '2026-12-26 12:43:30.310809+00:00', '2026-03-01', 'It fails on 3 of 6 rows, and should on none. 1 of them are waived.', null, 'file:///srv/quality/output/exports/2026-03-01/buying/vendors/has_country.csv'),
(null, null, 2, 'r59358a54066d7d37', 'tax_number_is_valid', 'vendors', 'vendors', 'buying', 'vendor-master@example.com', '2026-12-26 12:43:30.310809+00:00', '2026-03-01', 'It fails on 1 of 6 rows, and should on none.', null, 'file:///srv/quality/output/exports/2026-03-01/buying/vendors/tax_number_is_valid.csv'),
(null, null, 3, 're4bf7fad70f944a0', 'vendor_is_unique', 'vendors', 'vendors', 'buying', 'vendor-master@example.com', '2026-12-26 12:43:30.310809+00:00', '2026-03-01', 'It fails on 2 of 6 rows, and should on none.', null, 'file:///srv/quality/output/exports/2026-03-01/buying/vendors/vendor_is_unique.csv'),
(null, null, 4, 'r6c0ac890dca50cb5', 'silver_has_country', 'vendors_silver', 'vendors', 'buying', 'vendor-master@example.com', '2026-12-26 12:43:30.310809+00:00', '2026-03-01', 'It fails on 3 of 6 rows, and should on none.', null, 'file:///srv/quality/output/exports/2026-03-01/buying/vendors_silver/silver_has_country.csv');

CREATE TABLE DQ_HISTORY.attempts(attempt_id VARCHAR, run_date DATE, attempt_number BIGINT, run_number BIGINT, step VARCHAR, status VARCHAR, message VARCHAR, started_at TIMESTAMP WITH TIME ZONE, ended_at TIMESTAMP WITH TIME ZONE, grain VARCHAR);
comment on table DQ_HISTORY.attempts is 'Managed by dq-monitor';
insert into DQ_HISTORY.attempts values
('261226124320-c2db39415817', '2026-03-01', 1, 1, 'ingest', 'done', null, '2026-12-26 12:43:20.774116+00:00', '2026-12-26 12:43:20.899015+00:00', null),
('261226124320-c6f86c86061b', '2026-03-01', 2, 1, 'stage', 'done', null, '2026-12-26 12:43:20.915280+00:00', '2026-12-26 12:43:23.749448+00:00', null),
('261226124323-eef84d4d2f7b', '2026-03-01', 3, 1, 'scan', 'done', null, '2026-12-26 12:43:23.759967+00:00', '2026-12-26 12:43:24.301060+00:00', null),
('261226124324-261a12640b8e', '2026-03-01', 4, 1, 'release', 'done', null, '2026-12-26 12:43:24.313431+00:00', '2026-12-26 12:43:24.378923+00:00', null),
('261226124324-59480f7da6a0', '2026-03-01', 5, 1, 'model', 'done', null, '2026-12-26 12:43:24.390751+00:00', '2026-12-26 12:43:30.045555+00:00', null),
('261226124330-fe63f7b79888', '2026-03-01', 6, 1, 'export', 'done', null, '2026-12-26 12:43:30.052709+00:00', '2026-12-26 12:43:30.293441+00:00', null),
('261226124330-fcdf266e2eda', '2026-03-01', 7, 1, 'publish', 'done', null, '2026-12-26 12:43:30.303811+00:00', '2026-12-26 12:43:31.209214+00:00', null),
('261226124332-ae4436e73a05', '2026-03-08', 8, 2, 'ingest', 'done', null, '2026-12-26 12:43:32.030524+00:00', '2026-12-26 12:43:32.114976+00:00', null),
('261226124332-5f1e7da99415', '2026-03-08', 9, 2, 'stage', 'done', null, '2026-12-26 12:43:32.124501+00:00', '2026-12-26 12:43:34.129594+00:00', null),
('261226124334-886a5d1f9911', '2026-03-08', 10, 2, 'scan', 'done', null, '2026-12-26 12:43:34.138810+00:00', '2026-12-26 12:43:34.726974+00:00', null),
('261226124334-8e5b3a156474', '2026-03-08', 11, 2, 'release', 'done', null, '2026-12-26 12:43:34.742900+00:00', '2026-12-26 12:43:38.362332+00:00', null),
('261226124338-748928c5ee9c', '2026-03-08', 12, 2, 'model', 'done', null, '2026-12-26 12:43:38.377190+00:00', '2026-12-26 12:43:41.128982+00:00', null),
('261226124341-7c879a8eeff9', '2026-03-08', 13, 2, 'export', 'done', null, '2026-12-26 12:43:41.146867+00:00', '2026-12-26 12:43:41.366792+00:00', null),
('261226124341-07bd5ac6694f', '2026-03-08', 14, 2, 'publish', 'done', null, '2026-12-26 12:43:41.378866+00:00', '2026-12-26 12:43:41.624838+00:00', null),
('261226124342-e3dffbe27ec7', '2026-03-15', 15, 3, 'ingest', 'done', null, '2026-12-26 12:43:42.651735+00:00', '2026-12-26 12:43:42.734890+00:00', null),
('261226124342-ff6b08b69ce9', '2026-03-15', 16, 3, 'stage', 'done', null, '2026-12-26 12:43:42.750866+00:00', '2026-12-26 12:43:44.839487+00:00', null),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 17, 3, 'scan', 'done', null, '2026-12-26 12:43:44.858888+00:00', '2026-12-26 12:43:45.523391+00:00', null),
('261226124345-a13ccccb7698', '2026-03-15', 18, 3, 'release', 'stale', null, '2026-12-26 12:43:45.531108+00:00', '2026-12-26 12:43:45.533206+00:00', null),
('261226124345-0a8216c91999', '2026-03-15', 19, 3, 'model', 'stale', null, '2026-12-26 12:43:45.538822+00:00', '2026-12-26 12:43:45.540518+00:00', null),
('261226124345-60cf97373c10', '2026-03-15', 20, 3, 'export', 'stale', null, '2026-12-26 12:43:45.550881+00:00', '2026-12-26 12:43:45.552809+00:00', null),
('261226124345-831fbd255037', '2026-03-15', 21, 3, 'publish', 'stale', null, '2026-12-26 12:43:45.557715+00:00', '2026-12-26 12:43:45.559455+00:00', null),
('261226124346-458a4593d60f', '2026-03-15', 22, 3, 'release', 'done', null, '2026-12-26 12:43:46.792349+00:00', '2026-12-26 12:43:48.155010+00:00', null),
('261226124348-f073fd560410', '2026-03-15', 23, 3, 'model', 'done', null, '2026-12-26 12:43:48.163560+00:00', '2026-12-26 12:43:50.817258+00:00', null),
('261226124350-a84bd0f10b5f', '2026-03-15', 24, 3, 'export', 'done', null, '2026-12-26 12:43:50.834872+00:00', '2026-12-26 12:43:51.052996+00:00', null),
('261226124351-5d8a2a5ec760', '2026-03-15', 25, 3, 'publish', 'done', null, '2026-12-26 12:43:51.065184+00:00', '2026-12-26 12:43:51.298982+00:00', null);

CREATE TABLE DQ_HISTORY.closures(attempt_id VARCHAR, run_date DATE, alert_number BIGINT, closed_at TIMESTAMP WITH TIME ZONE, closed_on DATE, reason VARCHAR);
comment on table DQ_HISTORY.closures is 'Managed by dq-monitor';
insert into DQ_HISTORY.closures values
(null, null, 3, '2026-12-26 12:43:41.391199+00:00', '2026-03-08', 'It passes again.');

CREATE TABLE DQ_HISTORY.deliveries(attempt_id VARCHAR, run_date DATE, alert_number BIGINT, "event" VARCHAR, route VARCHAR, is_sent BOOLEAN, tried_at TIMESTAMP WITH TIME ZONE);
comment on table DQ_HISTORY.deliveries is 'Managed by dq-monitor';
insert into DQ_HISTORY.deliveries values
(null, null, 1, 'opened', 'HOOK_ALL', true, '2026-12-26 12:43:30.809786+00:00'),
(null, null, 2, 'opened', 'HOOK_ALL', true, '2026-12-26 12:43:30.809786+00:00'),
(null, null, 3, 'opened', 'HOOK_ALL', true, '2026-12-26 12:43:30.809786+00:00'),
(null, null, 4, 'opened', 'HOOK_ALL', true, '2026-12-26 12:43:30.809786+00:00'),
(null, null, 3, 'closed', 'HOOK_ALL', true, '2026-12-26 12:43:41.452198+00:00');

CREATE TABLE DQ_HISTORY.expiries(attempt_id VARCHAR, run_date DATE, scan_attempt_id VARCHAR, part VARCHAR, deleted_at TIMESTAMP WITH TIME ZONE);
comment on table DQ_HISTORY.expiries is 'Managed by dq-monitor';
insert into DQ_HISTORY.expiries values
(null, null, '261226124323-eef84d4d2f7b', 'rows', '2026-12-26 12:43:48.173331+00:00'),
(null, null, '261226124323-eef84d4d2f7b', 'files', '2026-12-26 12:43:50.875138+00:00');

CREATE TABLE DQ_HISTORY.exports(attempt_id VARCHAR, run_date DATE, scan_attempt_id VARCHAR, rule_key VARCHAR, file_url VARCHAR);
comment on table DQ_HISTORY.exports is 'Managed by dq-monitor';
insert into DQ_HISTORY.exports values
('261226124330-fe63f7b79888', '2026-03-01', '261226124323-eef84d4d2f7b', 'r59358a54066d7d37', 'file:///srv/quality/output/exports/2026-03-01/buying/vendors/tax_number_is_valid.csv'),
('261226124330-fe63f7b79888', '2026-03-01', '261226124323-eef84d4d2f7b', 'r6c0ac890dca50cb5', 'file:///srv/quality/output/exports/2026-03-01/buying/vendors_silver/silver_has_country.csv'),
('261226124330-fe63f7b79888', '2026-03-01', '261226124323-eef84d4d2f7b', 'rd785053932ae4c68', 'file:///srv/quality/output/exports/2026-03-01/buying/vendors/has_country.csv'),
('261226124330-fe63f7b79888', '2026-03-01', '261226124323-eef84d4d2f7b', 're4bf7fad70f944a0', 'file:///srv/quality/output/exports/2026-03-01/buying/vendors/vendor_is_unique.csv'),
('261226124341-7c879a8eeff9', '2026-03-08', '261226124334-886a5d1f9911', 'r59358a54066d7d37', 'file:///srv/quality/output/exports/2026-03-08/buying/vendors/tax_number_is_valid.csv'),
('261226124341-7c879a8eeff9', '2026-03-08', '261226124334-886a5d1f9911', 'r6c0ac890dca50cb5', 'file:///srv/quality/output/exports/2026-03-08/buying/vendors_silver/silver_has_country.csv'),
('261226124341-7c879a8eeff9', '2026-03-08', '261226124334-886a5d1f9911', 'rd785053932ae4c68', 'file:///srv/quality/output/exports/2026-03-08/buying/vendors/has_country.csv'),
('261226124350-a84bd0f10b5f', '2026-03-15', '261226124344-f0c5ca5bdd3b', 'r59358a54066d7d37', 'file:///srv/quality/output/exports/2026-03-15/buying/vendors/tax_number_is_valid.csv'),
('261226124350-a84bd0f10b5f', '2026-03-15', '261226124344-f0c5ca5bdd3b', 'r6c0ac890dca50cb5', 'file:///srv/quality/output/exports/2026-03-15/buying/vendors_silver/silver_has_country.csv'),
('261226124350-a84bd0f10b5f', '2026-03-15', '261226124344-f0c5ca5bdd3b', 'rd785053932ae4c68', 'file:///srv/quality/output/exports/2026-03-15/buying/vendors/has_country.csv');

CREATE TABLE DQ_HISTORY.external_results(attempt_id VARCHAR, run_date DATE, job_id VARCHAR, started_at TIMESTAMP WITH TIME ZONE, scanned_on DATE, rule_key VARCHAR, rule_name VARCHAR, description VARCHAR, test_kind VARCHAR, table_name VARCHAR, column_name VARCHAR, "domain" VARCHAR, dimension VARCHAR, threshold DOUBLE, status VARCHAR, rows_evaluated BIGINT, rows_failed BIGINT, rows_skipped BIGINT, score DOUBLE, sample_percent DOUBLE, message VARCHAR);
comment on table DQ_HISTORY.external_results is 'Managed by dq-monitor';
insert into DQ_HISTORY.external_results values
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'job-1', '2026-03-15 06:00:00+00:00', '2026-03-15', 'e0e0e0e0e0e0e0e0', 'plant_is_filled', '', 'dataplex.non_null', 'plants', 'werks', 'buying', 'completeness', 1.0, 'fail', 10, 1, 0, 0.9, null, 'From another team''s scan.');

CREATE TABLE DQ_HISTORY.failing_rows(attempt_id VARCHAR, run_date DATE, rule_key VARCHAR, row_id VARCHAR, row_values VARCHAR, waiver_reason VARCHAR, waiver_expiry DATE);
comment on table DQ_HISTORY.failing_rows is 'Managed by dq-monitor';
insert into DQ_HISTORY.failing_rows values
('261226124334-886a5d1f9911', '2026-03-08', 'rd785053932ae4c68', '002', '{"lifnr":"002","land1":null}', null, null),
('261226124334-886a5d1f9911', '2026-03-08', 'rd785053932ae4c68', '004', '{"lifnr":"004","land1":null}', 'One-time vendor', '2099-12-31'),
('261226124334-886a5d1f9911', '2026-03-08', 'rd785053932ae4c68', '005', '{"lifnr":"005","land1":null}', null, null),
('261226124334-886a5d1f9911', '2026-03-08', 'r59358a54066d7d37', '3103f8aff1e3bf90d7b7d8a647d93244', '{"stcd1":"***"}', null, null),
('261226124334-886a5d1f9911', '2026-03-08', 'r6c0ac890dca50cb5', '002', '{"lifnr":"002","land1":null}', null, null),
('261226124334-886a5d1f9911', '2026-03-08', 'r6c0ac890dca50cb5', '004', '{"lifnr":"004","land1":null}', null, null),
('261226124334-886a5d1f9911', '2026-03-08', 'r6c0ac890dca50cb5', '005', '{"lifnr":"005","land1":null}', null, null),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'rd785053932ae4c68', '002', '{"lifnr":"002","land1":null}', null, null),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'rd785053932ae4c68', '004', '{"lifnr":"004","land1":null}', 'One-time vendor', '2099-12-31'),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'r59358a54066d7d37', '3103f8aff1e3bf90d7b7d8a647d93244', '{"stcd1":"***"}', null, null),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'r6c0ac890dca50cb5', '004', '{"lifnr":"004","land1":null}', null, null),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'r6c0ac890dca50cb5', '002', '{"lifnr":"002","land1":null}', null, null);

CREATE TABLE DQ_HISTORY.feedback(attempt_id VARCHAR, run_date DATE, alert_number BIGINT, rule_key VARCHAR, verdict VARCHAR, note VARCHAR, given_by VARCHAR, given_at TIMESTAMP WITH TIME ZONE, segment VARCHAR, period_start VARCHAR);
comment on table DQ_HISTORY.feedback is 'Managed by dq-monitor';
insert into DQ_HISTORY.feedback values
(null, null, 1, 'rd785053932ae4c68', 'real', 'Known since the migration', 'operator', '2026-12-26 12:43:41.843528+00:00', null, null);

CREATE TABLE DQ_HISTORY.labels(attempt_id VARCHAR, run_date DATE, kind VARCHAR, "name" VARCHAR, title VARCHAR, description VARCHAR, sort_order BIGINT);
comment on table DQ_HISTORY.labels is 'Managed by dq-monitor';
insert into DQ_HISTORY.labels values
('261226124323-eef84d4d2f7b', '2026-03-01', 'domain', 'hr', 'HR', 'People, their jobs and their reporting lines.', 1),
('261226124323-eef84d4d2f7b', '2026-03-01', 'domain', 'structure', 'Structure', 'Company codes, plants, cost centres and profit centres.', 2),
('261226124323-eef84d4d2f7b', '2026-03-01', 'domain', 'finance', 'Finance', 'The chart of accounts and accounting documents.', 3),
('261226124323-eef84d4d2f7b', '2026-03-01', 'domain', 'marketing', 'Marketing', 'Customers and their sales orders.', 4),
('261226124323-eef84d4d2f7b', '2026-03-01', 'domain', 'procurement', 'Procurement', 'Vendors, their bank details, materials and purchase orders.', 5),
('261226124323-eef84d4d2f7b', '2026-03-01', 'domain', 'buying', 'Buying', '', 6),
('261226124323-eef84d4d2f7b', '2026-03-01', 'dimension', 'completeness', 'Completeness', 'What should be there is there.', 1),
('261226124323-eef84d4d2f7b', '2026-03-01', 'dimension', 'accuracy', 'Accuracy', 'Values are plausible for what they describe.', 2),
('261226124323-eef84d4d2f7b', '2026-03-01', 'dimension', 'consistency', 'Consistency', 'Values agree with each other and with other tables.', 3),
('261226124323-eef84d4d2f7b', '2026-03-01', 'dimension', 'timeliness', 'Timeliness', 'Data arrives and is kept up in time.', 4),
('261226124323-eef84d4d2f7b', '2026-03-01', 'dimension', 'validity', 'Validity', 'Values have the right form and come from the allowed set.', 5),
('261226124323-eef84d4d2f7b', '2026-03-01', 'dimension', 'uniqueness', 'Uniqueness', 'Each thing is recorded once.', 6),
('261226124334-886a5d1f9911', '2026-03-08', 'domain', 'hr', 'HR', 'People, their jobs and their reporting lines.', 1),
('261226124334-886a5d1f9911', '2026-03-08', 'domain', 'structure', 'Structure', 'Company codes, plants, cost centres and profit centres.', 2),
('261226124334-886a5d1f9911', '2026-03-08', 'domain', 'finance', 'Finance', 'The chart of accounts and accounting documents.', 3),
('261226124334-886a5d1f9911', '2026-03-08', 'domain', 'marketing', 'Marketing', 'Customers and their sales orders.', 4),
('261226124334-886a5d1f9911', '2026-03-08', 'domain', 'procurement', 'Procurement', 'Vendors, their bank details, materials and purchase orders.', 5),
('261226124334-886a5d1f9911', '2026-03-08', 'domain', 'buying', 'Buying', '', 6),
('261226124334-886a5d1f9911', '2026-03-08', 'dimension', 'completeness', 'Completeness', 'What should be there is there.', 1),
('261226124334-886a5d1f9911', '2026-03-08', 'dimension', 'accuracy', 'Accuracy', 'Values are plausible for what they describe.', 2),
('261226124334-886a5d1f9911', '2026-03-08', 'dimension', 'consistency', 'Consistency', 'Values agree with each other and with other tables.', 3),
('261226124334-886a5d1f9911', '2026-03-08', 'dimension', 'timeliness', 'Timeliness', 'Data arrives and is kept up in time.', 4),
('261226124334-886a5d1f9911', '2026-03-08', 'dimension', 'validity', 'Validity', 'Values have the right form and come from the allowed set.', 5),
('261226124334-886a5d1f9911', '2026-03-08', 'dimension', 'uniqueness', 'Uniqueness', 'Each thing is recorded once.', 6),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'domain', 'hr', 'HR', 'People, their jobs and their reporting lines.', 1),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'domain', 'structure', 'Structure', 'Company codes, plants, cost centres and profit centres.', 2),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'domain', 'finance', 'Finance', 'The chart of accounts and accounting documents.', 3),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'domain', 'marketing', 'Marketing', 'Customers and their sales orders.', 4),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'domain', 'procurement', 'Procurement', 'Vendors, their bank details, materials and purchase orders.', 5),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'domain', 'buying', 'Buying', '', 6),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'dimension', 'completeness', 'Completeness', 'What should be there is there.', 1),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'dimension', 'accuracy', 'Accuracy', 'Values are plausible for what they describe.', 2),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'dimension', 'consistency', 'Consistency', 'Values agree with each other and with other tables.', 3),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'dimension', 'timeliness', 'Timeliness', 'Data arrives and is kept up in time.', 4),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'dimension', 'validity', 'Validity', 'Values have the right form and come from the allowed set.', 5),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'dimension', 'uniqueness', 'Uniqueness', 'Each thing is recorded once.', 6);

CREATE TABLE DQ_HISTORY.loads(attempt_id VARCHAR, run_date DATE, table_id VARCHAR, ended_at TIMESTAMP WITH TIME ZONE, "error" VARCHAR, rows_in_source BIGINT, rows_loaded BIGINT, rows_rejected BIGINT, cells_rejected BIGINT, load_kind VARCHAR, declaration VARCHAR, notes VARCHAR, extract_date DATE);
comment on table DQ_HISTORY.loads is 'Managed by dq-monitor';
insert into DQ_HISTORY.loads values
('261226124320-c2db39415817', '2026-03-01', 'source.dq_monitor.buying.LFA1', '2026-12-26 12:43:20.876157+00:00', null, 6, 6, 0, 0, 'full', '1e60b95d5fab79ef', null, null),
('261226124320-c6f86c86061b', '2026-03-01', 'model.dq_monitor.vendors', '2026-12-26 12:43:22.271593+00:00', null, null, null, null, null, null, null, null, null),
('261226124320-c6f86c86061b', '2026-03-01', 'seed.dq_monitor.standardization_rules', '2026-12-26 12:43:22.271593+00:00', null, null, null, null, null, null, null, null, null),
('261226124320-c6f86c86061b', '2026-03-01', 'seed.dq_monitor.waivers', '2026-12-26 12:43:22.271593+00:00', null, null, null, null, null, null, null, null, null),
('261226124320-c6f86c86061b', '2026-03-01', 'seed.dq_monitor.match_overrides', '2026-12-26 12:43:22.271593+00:00', null, null, null, null, null, null, null, null, null),
('261226124320-c6f86c86061b', '2026-03-01', 'seed.dq_monitor.dimensions', '2026-12-26 12:43:22.271593+00:00', null, null, null, null, null, null, null, null, null),
('261226124320-c6f86c86061b', '2026-03-01', 'seed.dq_monitor.domains', '2026-12-26 12:43:22.271593+00:00', null, null, null, null, null, null, null, null, null),
('261226124320-c6f86c86061b', '2026-03-01', 'seed.dq_monitor.standardization_defaults', '2026-12-26 12:43:22.271593+00:00', null, null, null, null, null, null, null, null, null),
('261226124320-c6f86c86061b', '2026-03-01', 'model.dq_monitor.vendors_silver', '2026-12-26 12:43:23.644218+00:00', null, null, null, null, null, null, null, null, null),
('261226124332-ae4436e73a05', '2026-03-08', 'source.dq_monitor.buying.LFA1', '2026-12-26 12:43:32.099785+00:00', null, 5, 5, 0, 0, 'full', '1e60b95d5fab79ef', null, null),
('261226124332-5f1e7da99415', '2026-03-08', 'model.dq_monitor.vendors', '2026-12-26 12:43:33.116648+00:00', null, null, null, null, null, null, null, null, null),
('261226124332-5f1e7da99415', '2026-03-08', 'seed.dq_monitor.standardization_rules', '2026-12-26 12:43:33.116648+00:00', null, null, null, null, null, null, null, null, null),
('261226124332-5f1e7da99415', '2026-03-08', 'seed.dq_monitor.waivers', '2026-12-26 12:43:33.116648+00:00', null, null, null, null, null, null, null, null, null),
('261226124332-5f1e7da99415', '2026-03-08', 'seed.dq_monitor.match_overrides', '2026-12-26 12:43:33.116648+00:00', null, null, null, null, null, null, null, null, null),
('261226124332-5f1e7da99415', '2026-03-08', 'seed.dq_monitor.dimensions', '2026-12-26 12:43:33.116648+00:00', null, null, null, null, null, null, null, null, null),
('261226124332-5f1e7da99415', '2026-03-08', 'seed.dq_monitor.domains', '2026-12-26 12:43:33.116648+00:00', null, null, null, null, null, null, null, null, null),
('261226124332-5f1e7da99415', '2026-03-08', 'seed.dq_monitor.standardization_defaults', '2026-12-26 12:43:33.116648+00:00', null, null, null, null, null, null, null, null, null),
('261226124332-5f1e7da99415', '2026-03-08', 'model.dq_monitor.vendors_silver', '2026-12-26 12:43:34.042200+00:00', null, null, null, null, null, null, null, null, null),
('261226124334-8e5b3a156474', '2026-03-08', 'model.dq_monitor.vendors_gold', '2026-12-26 12:43:38.231887+00:00', null, null, null, null, null, null, null, null, null),
('261226124342-e3dffbe27ec7', '2026-03-15', 'source.dq_monitor.buying.LFA1', '2026-12-26 12:43:42.723722+00:00', null, 4, 4, 0, 0, 'full', '1e60b95d5fab79ef', null, null),
('261226124342-ff6b08b69ce9', '2026-03-15', 'model.dq_monitor.vendors', '2026-12-26 12:43:43.493958+00:00', null, null, null, null, null, null, null, null, null),
('261226124342-ff6b08b69ce9', '2026-03-15', 'seed.dq_monitor.standardization_rules', '2026-12-26 12:43:43.493958+00:00', null, null, null, null, null, null, null, null, null),
('261226124342-ff6b08b69ce9', '2026-03-15', 'seed.dq_monitor.waivers', '2026-12-26 12:43:43.493958+00:00', null, null, null, null, null, null, null, null, null),
('261226124342-ff6b08b69ce9', '2026-03-15', 'seed.dq_monitor.match_overrides', '2026-12-26 12:43:43.493958+00:00', null, null, null, null, null, null, null, null, null),
('261226124342-ff6b08b69ce9', '2026-03-15', 'seed.dq_monitor.dimensions', '2026-12-26 12:43:43.493958+00:00', null, null, null, null, null, null, null, null, null),
('261226124342-ff6b08b69ce9', '2026-03-15', 'seed.dq_monitor.domains', '2026-12-26 12:43:43.493958+00:00', null, null, null, null, null, null, null, null, null),
('261226124342-ff6b08b69ce9', '2026-03-15', 'seed.dq_monitor.standardization_defaults', '2026-12-26 12:43:43.493958+00:00', null, null, null, null, null, null, null, null, null),
('261226124342-ff6b08b69ce9', '2026-03-15', 'model.dq_monitor.vendors_silver', '2026-12-26 12:43:44.696160+00:00', null, null, null, null, null, null, null, null, null),
('261226124346-458a4593d60f', '2026-03-15', 'model.dq_monitor.vendors_gold', '2026-12-26 12:43:48.025816+00:00', null, null, null, null, null, null, null, null, null);

CREATE TABLE DQ_HISTORY.metrics(attempt_id VARCHAR, run_date DATE, rule_key VARCHAR, declaration VARCHAR, segment VARCHAR, period_start VARCHAR, row_count BIGINT, "value" DOUBLE, buckets VARCHAR, verdict VARCHAR, expected DOUBLE, lower_bound DOUBLE, upper_bound DOUBLE, judged_on DATE);
comment on table DQ_HISTORY.metrics is 'Managed by dq-monitor';
insert into DQ_HISTORY.metrics values
('261226124323-eef84d4d2f7b', '2026-03-01', 'r29eafd4902dd0116', '8384450eb2d1', '', '2026-02-16 00:00:00', 3, 3.0, null, 'learning', null, null, null, null),
('261226124323-eef84d4d2f7b', '2026-03-01', 'r29eafd4902dd0116', '8384450eb2d1', '', '2026-02-23 00:00:00', 1, 1.0, null, 'learning', null, null, null, '2026-03-01'),
('261226124334-886a5d1f9911', '2026-03-08', 'r29eafd4902dd0116', '8384450eb2d1', '', '2026-03-02 00:00:00', 1, 1.0, null, 'learning', null, null, null, '2026-03-08'),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'r29eafd4902dd0116', '8384450eb2d1', '', '2026-03-09 00:00:00', 1, 1.0, null, 'learning', null, null, null, '2026-03-15');

CREATE TABLE DQ_HISTORY.releases(attempt_id VARCHAR, run_date DATE, table_id VARCHAR, table_name VARCHAR, decided_at TIMESTAMP WITH TIME ZONE, status VARCHAR, hold_reason VARCHAR, override_reason VARCHAR, overridden_by VARCHAR);
comment on table DQ_HISTORY.releases is 'Managed by dq-monitor';
insert into DQ_HISTORY.releases values
('261226124324-261a12640b8e', '2026-03-01', 'model.dq_monitor.vendors_gold', 'vendors_gold', '2026-12-26 12:43:24.364405+00:00', 'held', 'The blocking rule vendor_is_unique fails on 2 rows.', null, null),
('261226124334-8e5b3a156474', '2026-03-08', 'model.dq_monitor.vendors_gold', 'vendors_gold', '2026-12-26 12:43:34.806933+00:00', 'released', null, null, null),
('261226124346-458a4593d60f', '2026-03-15', 'model.dq_monitor.vendors_gold', 'vendors_gold', '2026-12-26 12:43:46.837360+00:00', 'released', null, null, null);

CREATE TABLE DQ_HISTORY.results(attempt_id VARCHAR, run_date DATE, rule_key VARCHAR, status VARCHAR, rows_evaluated BIGINT, rows_failed BIGINT, rows_skipped BIGINT, score DOUBLE, message VARCHAR, rows_stored BIGINT, row_columns VARCHAR, row_key VARCHAR, rows_waived BIGINT, sample_percent DOUBLE, score_low DOUBLE, score_high DOUBLE, window_days BIGINT, has_recovered BOOLEAN, scanner VARCHAR);
comment on table DQ_HISTORY.results is 'Managed by dq-monitor';
insert into DQ_HISTORY.results values
('261226124323-eef84d4d2f7b', '2026-03-01', 're4bf7fad70f944a0', 'fail', 6, 2, 0, 0.6666666666666666, null, 2, '["lifnr"]', 'lifnr', 0, null, null, null, null, false, 'sql'),
('261226124323-eef84d4d2f7b', '2026-03-01', 'rd785053932ae4c68', 'fail', 6, 3, 0, 0.5, null, 3, '["lifnr", "land1"]', 'lifnr', 1, null, null, null, null, false, 'sql'),
('261226124323-eef84d4d2f7b', '2026-03-01', 'r59358a54066d7d37', 'fail', 6, 1, 0, 0.8333333333333334, null, 1, '["stcd1"]', 'hash(stcd1)', 0, null, null, null, null, false, 'sql'),
('261226124323-eef84d4d2f7b', '2026-03-01', 'r6c0ac890dca50cb5', 'fail', 6, 3, 0, 0.5, null, 3, '["lifnr", "land1"]', 'lifnr', 0, null, null, null, null, false, 'sql'),
('261226124323-eef84d4d2f7b', '2026-03-01', 'r29eafd4902dd0116', 'no_data', null, 0, null, null, 'It is learning, and has too little history yet.', 0, null, null, 0, null, null, null, null, false, 'sql'),
('261226124334-886a5d1f9911', '2026-03-08', 're4bf7fad70f944a0', 'pass', 5, 0, 0, 1.0, null, 0, '["lifnr"]', 'lifnr', 0, null, null, null, null, false, 'sql'),
('261226124334-886a5d1f9911', '2026-03-08', 'rd785053932ae4c68', 'fail', 5, 3, 0, 0.4, null, 3, '["lifnr", "land1"]', 'lifnr', 1, null, null, null, null, false, 'sql'),
('261226124334-886a5d1f9911', '2026-03-08', 'r59358a54066d7d37', 'fail', 5, 1, 0, 0.8, null, 1, '["stcd1"]', 'hash(stcd1)', 0, null, null, null, null, false, 'sql'),
('261226124334-886a5d1f9911', '2026-03-08', 'r6c0ac890dca50cb5', 'fail', 5, 3, 0, 0.4, null, 3, '["lifnr", "land1"]', 'lifnr', 0, null, null, null, null, false, 'sql'),
('261226124334-886a5d1f9911', '2026-03-08', 'r29eafd4902dd0116', 'no_data', null, 0, null, null, 'It is learning, and has too little history yet.', 0, null, null, 0, null, null, null, null, false, 'sql'),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 're4bf7fad70f944a0', 'pass', 4, 0, 0, 1.0, null, 0, '["lifnr"]', 'lifnr', 0, null, null, null, null, false, 'sql'),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'rd785053932ae4c68', 'fail', 4, 2, 0, 0.5, null, 2, '["lifnr", "land1"]', 'lifnr', 1, null, null, null, null, false, 'sql'),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'r59358a54066d7d37', 'fail', 4, 1, 0, 0.75, null, 1, '["stcd1"]', 'hash(stcd1)', 0, null, null, null, null, false, 'sql'),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'r6c0ac890dca50cb5', 'fail', 4, 2, 0, 0.5, null, 2, '["lifnr", "land1"]', 'lifnr', 0, null, null, null, null, false, 'sql'),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'r29eafd4902dd0116', 'no_data', null, 0, null, null, 'It is learning, and has too little history yet.', 0, null, null, 0, null, null, null, null, false, 'sql');

CREATE TABLE DQ_HISTORY.rule_definitions(attempt_id VARCHAR, run_date DATE, rule_key VARCHAR, rule_name VARCHAR, description VARCHAR, test_kind VARCHAR, table_name VARCHAR, column_name VARCHAR, "domain" VARCHAR, dimension VARCHAR, layer VARCHAR, "owner" VARCHAR, severity VARCHAR, threshold DOUBLE, weight DOUBLE, how_to_fix VARCHAR, is_blocking BOOLEAN, baseline_rule_key VARCHAR, monitor_stage VARCHAR, monitor_grain VARCHAR);
comment on table DQ_HISTORY.rule_definitions is 'Managed by dq-monitor';
insert into DQ_HISTORY.rule_definitions values
('261226124323-eef84d4d2f7b', '2026-03-01', 're4bf7fad70f944a0', 'vendor_is_unique', '', 'unique', 'vendors', 'lifnr', 'buying', 'uniqueness', 'staging', 'vendor-master@example.com', 'error', null, 1.0, null, true, null, null, null),
('261226124323-eef84d4d2f7b', '2026-03-01', 'rd785053932ae4c68', 'has_country', '', 'not_null', 'vendors', 'land1', 'buying', 'completeness', 'staging', 'vendor-master@example.com', 'error', null, 1.0, null, false, null, null, null),
('261226124323-eef84d4d2f7b', '2026-03-01', 'r59358a54066d7d37', 'tax_number_is_valid', '', 'matches_pattern', 'vendors', 'stcd1', 'buying', 'validity', 'staging', 'vendor-master@example.com', 'error', null, 1.0, null, false, null, null, null),
('261226124323-eef84d4d2f7b', '2026-03-01', 'r6c0ac890dca50cb5', 'silver_has_country', '', 'not_null', 'vendors_silver', 'land1', 'buying', 'completeness', 'silver', 'vendor-master@example.com', 'error', null, 1.0, null, false, 'rd785053932ae4c68', null, null),
('261226124323-eef84d4d2f7b', '2026-03-01', 'r29eafd4902dd0116', 'vendors_arrive', 'Each week has about as many rows as its forecast.', 'dq.volume', 'vendors', null, 'buying', 'completeness', 'staging', 'vendor-master@example.com', 'warn', null, 1.0, null, false, null, 'transformation', 'week'),
('261226124334-886a5d1f9911', '2026-03-08', 're4bf7fad70f944a0', 'vendor_is_unique', '', 'unique', 'vendors', 'lifnr', 'buying', 'uniqueness', 'staging', 'vendor-master@example.com', 'error', null, 1.0, null, true, null, null, null),
('261226124334-886a5d1f9911', '2026-03-08', 'rd785053932ae4c68', 'has_country', '', 'not_null', 'vendors', 'land1', 'buying', 'completeness', 'staging', 'vendor-master@example.com', 'error', null, 1.0, null, false, null, null, null),
('261226124334-886a5d1f9911', '2026-03-08', 'r59358a54066d7d37', 'tax_number_is_valid', '', 'matches_pattern', 'vendors', 'stcd1', 'buying', 'validity', 'staging', 'vendor-master@example.com', 'error', null, 1.0, null, false, null, null, null),
('261226124334-886a5d1f9911', '2026-03-08', 'r6c0ac890dca50cb5', 'silver_has_country', '', 'not_null', 'vendors_silver', 'land1', 'buying', 'completeness', 'silver', 'vendor-master@example.com', 'error', null, 1.0, null, false, 'rd785053932ae4c68', null, null),
('261226124334-886a5d1f9911', '2026-03-08', 'r29eafd4902dd0116', 'vendors_arrive', 'Each week has about as many rows as its forecast.', 'dq.volume', 'vendors', null, 'buying', 'completeness', 'staging', 'vendor-master@example.com', 'warn', null, 1.0, null, false, null, 'transformation', 'week'),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 're4bf7fad70f944a0', 'vendor_is_unique', '', 'unique', 'vendors', 'lifnr', 'buying', 'uniqueness', 'staging', 'vendor-master@example.com', 'error', null, 1.0, null, true, null, null, null),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'rd785053932ae4c68', 'has_country', '', 'not_null', 'vendors', 'land1', 'buying', 'completeness', 'staging', 'vendor-master@example.com', 'error', null, 1.0, null, false, null, null, null),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'r59358a54066d7d37', 'tax_number_is_valid', '', 'matches_pattern', 'vendors', 'stcd1', 'buying', 'validity', 'staging', 'vendor-master@example.com', 'error', null, 1.0, null, false, null, null, null),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'r6c0ac890dca50cb5', 'silver_has_country', '', 'not_null', 'vendors_silver', 'land1', 'buying', 'completeness', 'silver', 'vendor-master@example.com', 'error', null, 1.0, null, false, 'rd785053932ae4c68', null, null),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'r29eafd4902dd0116', 'vendors_arrive', 'Each week has about as many rows as its forecast.', 'dq.volume', 'vendors', null, 'buying', 'completeness', 'staging', 'vendor-master@example.com', 'warn', null, 1.0, null, false, null, 'transformation', 'week');

CREATE TABLE DQ_HISTORY.runs(run_number BIGINT, run_date DATE, as_of TIMESTAMP WITH TIME ZONE, started_at TIMESTAMP WITH TIME ZONE, first_step VARCHAR, selection VARCHAR, grain VARCHAR, full_refresh BOOLEAN, format_version BIGINT);
comment on table DQ_HISTORY.runs is 'Managed by dq-monitor';
insert into DQ_HISTORY.runs values
(1, '2026-03-01', '2026-03-01 22:59:59.999999+00:00', '2026-12-26 12:43:11.479390+00:00', 'ingest', null, null, false, 1),
(2, '2026-03-08', '2026-03-08 22:59:59.999999+00:00', '2026-12-26 12:43:31.447609+00:00', 'ingest', null, null, false, 1),
(3, '2026-03-15', '2026-03-15 22:59:59.999999+00:00', '2026-12-26 12:43:42.026832+00:00', 'ingest', null, null, false, 1);

CREATE TABLE DQ_HISTORY.salts(attempt_id VARCHAR, run_date DATE, salt VARCHAR);
comment on table DQ_HISTORY.salts is 'Managed by dq-monitor';
insert into DQ_HISTORY.salts values
('261226124323-eef84d4d2f7b', '2026-03-01', '331a87db08494a6fbb460d4238fe00c5');

CREATE TABLE DQ_HISTORY.segment_results(attempt_id VARCHAR, run_date DATE, rule_key VARCHAR, segment_by VARCHAR, segment VARCHAR, rows_evaluated BIGINT, rows_failed BIGINT, rows_skipped BIGINT);
comment on table DQ_HISTORY.segment_results is 'Managed by dq-monitor';
insert into DQ_HISTORY.segment_results values
('261226124323-eef84d4d2f7b', '2026-03-01', 're4bf7fad70f944a0', 'land1', ' DE', 1, 1, 0),
('261226124323-eef84d4d2f7b', '2026-03-01', 're4bf7fad70f944a0', 'land1', null, 3, 0, 0),
('261226124323-eef84d4d2f7b', '2026-03-01', 're4bf7fad70f944a0', 'land1', 'FR', 1, 0, 0),
('261226124323-eef84d4d2f7b', '2026-03-01', 're4bf7fad70f944a0', 'land1', 'DE', 1, 1, 0),
('261226124334-886a5d1f9911', '2026-03-08', 're4bf7fad70f944a0', 'land1', ' DE', 1, 0, 0),
('261226124334-886a5d1f9911', '2026-03-08', 're4bf7fad70f944a0', 'land1', null, 3, 0, 0),
('261226124334-886a5d1f9911', '2026-03-08', 're4bf7fad70f944a0', 'land1', 'FR', 1, 0, 0),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 're4bf7fad70f944a0', 'land1', ' DE', 1, 0, 0),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 're4bf7fad70f944a0', 'land1', null, 2, 0, 0),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 're4bf7fad70f944a0', 'land1', 'FR', 1, 0, 0);

CREATE TABLE DQ_HISTORY.standardizations(attempt_id VARCHAR, run_date DATE, table_name VARCHAR, layer VARCHAR, built_at TIMESTAMP WITH TIME ZONE, column_position BIGINT, column_name VARCHAR, rule_name VARCHAR, reason VARCHAR, operations VARCHAR, is_masked BOOLEAN, is_protected BOOLEAN, cells BIGINT, cells_changed BIGINT, values_for_review BIGINT);
comment on table DQ_HISTORY.standardizations is 'Managed by dq-monitor';
insert into DQ_HISTORY.standardizations values
('261226124320-c6f86c86061b', '2026-03-01', 'vendors_silver', 'silver', '2026-12-26 12:43:23.711586+00:00', 1, 'lifnr', 'text', 'default: the type is text', 'trim', false, false, 6, 0, null),
('261226124320-c6f86c86061b', '2026-03-01', 'vendors_silver', 'silver', '2026-12-26 12:43:23.711586+00:00', 2, 'land1', 'sap_codes', 'explicit: the type is text, the name has ^land1$; it beats text', 'trim | upper', false, false, 6, 1, null),
('261226124320-c6f86c86061b', '2026-03-01', 'vendors_silver', 'silver', '2026-12-26 12:43:23.711586+00:00', 3, 'stcd1', 'text', 'default: the type is text', 'trim', true, false, 6, 0, null),
('261226124320-c6f86c86061b', '2026-03-01', 'vendors_silver', 'silver', '2026-12-26 12:43:23.711586+00:00', 4, 'erdat', null, null, null, false, false, 6, 0, null),
('261226124332-5f1e7da99415', '2026-03-08', 'vendors_silver', 'silver', '2026-12-26 12:43:34.109543+00:00', 1, 'lifnr', 'text', 'default: the type is text', 'trim', false, false, 5, 0, null),
('261226124332-5f1e7da99415', '2026-03-08', 'vendors_silver', 'silver', '2026-12-26 12:43:34.109543+00:00', 2, 'land1', 'sap_codes', 'explicit: the type is text, the name has ^land1$; it beats text', 'trim | upper', false, false, 5, 1, null),
('261226124332-5f1e7da99415', '2026-03-08', 'vendors_silver', 'silver', '2026-12-26 12:43:34.109543+00:00', 3, 'stcd1', 'text', 'default: the type is text', 'trim', true, false, 5, 0, null),
('261226124332-5f1e7da99415', '2026-03-08', 'vendors_silver', 'silver', '2026-12-26 12:43:34.109543+00:00', 4, 'erdat', null, null, null, false, false, 5, 0, null),
('261226124334-8e5b3a156474', '2026-03-08', 'vendors_gold', 'gold', '2026-12-26 12:43:38.324423+00:00', 1, 'lifnr', 'placeholders', 'default: the type is text', 'null_if(''N/A'', ''n/a'', ''n.a.'', ''#N/A'', ''NULL'')', false, false, 5, 0, null),
('261226124334-8e5b3a156474', '2026-03-08', 'vendors_gold', 'gold', '2026-12-26 12:43:38.324423+00:00', 2, 'land1', 'countries', 'explicit: the type is text, the name has ^land1$; it beats placeholders', 'null_if(''N/A'', ''n/a'', ''n.a.'', ''#N/A'', ''NULL'') | match(countries)', false, false, 5, 0, 0),
('261226124334-8e5b3a156474', '2026-03-08', 'vendors_gold', 'gold', '2026-12-26 12:43:38.324423+00:00', 3, 'stcd1', 'placeholders', 'default: the type is text', 'null_if(''N/A'', ''n/a'', ''n.a.'', ''#N/A'', ''NULL'')', true, false, 5, 0, null),
('261226124334-8e5b3a156474', '2026-03-08', 'vendors_gold', 'gold', '2026-12-26 12:43:38.324423+00:00', 4, 'erdat', 'early_dates', 'default: the type is date', 'null_before(1950-01-01)', false, false, 5, 0, null),
('261226124342-ff6b08b69ce9', '2026-03-15', 'vendors_silver', 'silver', '2026-12-26 12:43:44.811048+00:00', 1, 'lifnr', 'text', 'default: the type is text', 'trim', false, false, 4, 0, null),
('261226124342-ff6b08b69ce9', '2026-03-15', 'vendors_silver', 'silver', '2026-12-26 12:43:44.811048+00:00', 2, 'land1', 'sap_codes', 'explicit: the type is text, the name has ^land1$; it beats text', 'trim | upper', false, false, 4, 1, null),
('261226124342-ff6b08b69ce9', '2026-03-15', 'vendors_silver', 'silver', '2026-12-26 12:43:44.811048+00:00', 3, 'stcd1', 'text', 'default: the type is text', 'trim', true, false, 4, 0, null),
('261226124342-ff6b08b69ce9', '2026-03-15', 'vendors_silver', 'silver', '2026-12-26 12:43:44.811048+00:00', 4, 'erdat', null, null, null, false, false, 4, 0, null),
('261226124346-458a4593d60f', '2026-03-15', 'vendors_gold', 'gold', '2026-12-26 12:43:48.112014+00:00', 1, 'lifnr', 'placeholders', 'default: the type is text', 'null_if(''N/A'', ''n/a'', ''n.a.'', ''#N/A'', ''NULL'')', false, false, 4, 0, null),
('261226124346-458a4593d60f', '2026-03-15', 'vendors_gold', 'gold', '2026-12-26 12:43:48.112014+00:00', 2, 'land1', 'countries', 'explicit: the type is text, the name has ^land1$; it beats placeholders', 'null_if(''N/A'', ''n/a'', ''n.a.'', ''#N/A'', ''NULL'') | match(countries)', false, false, 4, 0, 0),
('261226124346-458a4593d60f', '2026-03-15', 'vendors_gold', 'gold', '2026-12-26 12:43:48.112014+00:00', 3, 'stcd1', 'placeholders', 'default: the type is text', 'null_if(''N/A'', ''n/a'', ''n.a.'', ''#N/A'', ''NULL'')', true, false, 4, 0, null),
('261226124346-458a4593d60f', '2026-03-15', 'vendors_gold', 'gold', '2026-12-26 12:43:48.112014+00:00', 4, 'erdat', 'early_dates', 'default: the type is date', 'null_before(1950-01-01)', false, false, 4, 0, null);

CREATE TABLE DQ_HISTORY.waivers(attempt_id VARCHAR, run_date DATE, rule_key VARCHAR, row_id VARCHAR, reason VARCHAR, expiry DATE);
comment on table DQ_HISTORY.waivers is 'Managed by dq-monitor';
insert into DQ_HISTORY.waivers values
('261226124334-886a5d1f9911', '2026-03-08', 'rd785053932ae4c68', '004', 'One-time vendor', '2099-12-31'),
('261226124344-f0c5ca5bdd3b', '2026-03-15', 'rd785053932ae4c68', '004', 'One-time vendor', '2099-12-31');
