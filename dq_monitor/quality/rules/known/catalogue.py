"""Every known test. Each function takes the tested table, then the test's arguments under their own names."""

from collections.abc import Callable
from functools import partial

from dq_monitor.quality.rules.known import across_rows, aggregates, comparisons, rows, schema
from dq_monitor.quality.rules.shapes import Shape

Builders = dict[str, Callable[..., Shape]]

_DBT: Builders = {
    "not_null": rows.not_null,
    "unique": across_rows.unique,
    "accepted_values": partial(rows.accepted_values, "not in"),
    "relationships": rows.relationships,
}

_UTILS: Builders = {
    "accepted_range": rows.accepted_range,
    "expression_is_true": rows.is_true,
    "not_accepted_values": partial(rows.accepted_values, "in"),
    "not_empty_string": rows.not_empty_string,
    "relationships_where": rows.relationships_where,
    "unique_combination_of_columns": across_rows.unique_combination,
    "mutually_exclusive_ranges": across_rows.exclusive_ranges,
    "sequential_values": across_rows.sequential,
    "at_least_one": aggregates.at_least_one,
    "not_constant": aggregates.not_constant,
    "not_null_proportion": aggregates.not_null_proportion,
    "recency": aggregates.recency,
    "equal_rowcount": partial(comparisons.row_counts, "!="),
    "fewer_rows_than": partial(comparisons.row_counts, ">="),
    "cardinality_equality": comparisons.equal_cardinality,
    "equality": comparisons.equality,
}

_EXPECTATIONS: Builders = {
    "expect_column_values_to_be_null": rows.is_null,
    "expect_column_values_to_not_be_null": rows.not_null,
    "expect_column_values_to_be_in_set": rows.in_set,
    "expect_column_values_to_not_be_in_set": rows.not_in_set,
    "expect_column_distinct_values_to_be_in_set": rows.distinct_in_set,
    "expect_column_values_to_be_between": partial(rows.between, "{}"),
    "expect_column_value_lengths_to_be_between": partial(rows.between, "length({})"),
    "expect_column_value_lengths_to_equal": rows.length_equals,
    "expect_column_values_to_match_regex": partial(rows.regex, True),
    "expect_column_values_to_not_match_regex": partial(rows.regex, False),
    "expect_column_values_to_match_regex_list": partial(rows.regex_list, True),
    "expect_column_values_to_not_match_regex_list": partial(rows.regex_list, False),
    "expect_column_values_to_match_like_pattern": partial(rows.like, True),
    "expect_column_values_to_not_match_like_pattern": partial(rows.like, False),
    "expect_column_values_to_match_like_pattern_list": partial(rows.like_list, True),
    "expect_column_values_to_not_match_like_pattern_list": partial(rows.like_list, False),
    "expect_column_pair_values_A_to_be_greater_than_B": rows.greater,
    "expect_column_pair_values_to_be_equal": rows.equal,
    "expect_column_pair_values_to_be_in_set": rows.pair_in_set,
    "expect_select_column_values_to_be_unique_within_record": rows.unique_within_record,
    "expect_column_values_to_be_unique": across_rows.values_unique,
    "expect_compound_columns_to_be_unique": across_rows.compound_unique,
    "expect_column_values_to_be_increasing": partial(across_rows.monotonic, ">"),
    "expect_column_values_to_be_decreasing": partial(across_rows.monotonic, "<"),
    "expect_column_min_to_be_between": partial(aggregates.between, "minimum", "min({})"),
    "expect_column_max_to_be_between": partial(aggregates.between, "maximum", "max({})"),
    "expect_column_mean_to_be_between": partial(aggregates.between, "mean", "avg({})"),
    "expect_column_sum_to_be_between": partial(aggregates.between, "total", "sum({})"),
    "expect_column_stdev_to_be_between": partial(aggregates.between, "standard_deviation", "stddev({})"),
    "expect_column_median_to_be_between": aggregates.median_between,
    "expect_column_quantile_values_to_be_between": aggregates.quantile_between,
    "expect_column_unique_value_count_to_be_between": partial(
        aggregates.between, "distinct_count", "count(distinct {})"
    ),
    "expect_column_proportion_of_unique_values_to_be_between": aggregates.share_distinct_between,
    "expect_column_distinct_count_to_equal": partial(aggregates.distinct_count, "="),
    "expect_column_distinct_count_to_be_greater_than": partial(aggregates.distinct_count, ">"),
    "expect_column_distinct_count_to_be_less_than": partial(aggregates.distinct_count, "<"),
    "expect_multicolumn_sum_to_equal": aggregates.sum_equals,
    "expect_table_row_count_to_be_between": aggregates.row_count_between,
    "expect_table_row_count_to_equal": aggregates.row_count_equals,
    "expect_row_values_to_have_recent_data": aggregates.recent,
    "expect_grouped_row_values_to_have_recent_data": aggregates.recent_groups,
    "expression_is_true": aggregates.expression_is_true,
    "expression_between": aggregates.expression_between,
    "expect_column_distinct_values_to_contain_set": partial(comparisons.distinct_values, False),
    "expect_column_distinct_values_to_equal_set": partial(comparisons.distinct_values, True),
    "expect_column_most_common_value_to_be_in_set": comparisons.most_common_value,
    "expect_column_distinct_count_to_equal_other_table": comparisons.equal_distinct_count,
    "expect_table_row_count_to_equal_other_table": comparisons.equal_row_count,
    "expect_table_row_count_to_equal_other_table_times_factor": comparisons.row_count_times_factor,
    "expect_table_aggregation_to_equal_other_table": comparisons.equal_expression,
    "equal_expression": comparisons.equal_expression,
}

_EXPECTATIONS_WITHOUT_ROW_CONDITION: Builders = {
    "expect_column_values_to_have_consistent_casing": across_rows.consistent_casing,
    "expect_column_values_to_be_within_n_stdevs": comparisons.within_deviations,
    "expect_column_to_exist": schema.column_exists,
    "expect_column_values_to_be_of_type": schema.of_type,
    "expect_column_values_to_be_in_type_list": schema.in_type_list,
    "expect_table_column_count_to_be_between": schema.column_count_between,
    "expect_table_column_count_to_equal": schema.column_count_equals,
    "expect_table_column_count_to_equal_other_table": schema.column_count_equals_other,
    "expect_table_columns_to_contain_set": schema.contains_columns,
    "expect_table_columns_to_not_contain_set": schema.lacks_columns,
    "expect_table_columns_to_match_set": schema.column_set,
    "expect_table_columns_to_match_ordered_list": schema.column_order,
}

WITHOUT_ROW_CONDITION = {f"dbt_expectations.{name}" for name in _EXPECTATIONS_WITHOUT_ROW_CONDITION}
BUILDERS: Builders = {
    **_DBT,
    **{f"dbt_utils.{name}": builder for name, builder in _UTILS.items()},
    **{
        f"dbt_expectations.{name}": builder
        for name, builder in (_EXPECTATIONS | _EXPECTATIONS_WITHOUT_ROW_CONDITION).items()
    },
}
