<staging>
  <function name="fnProductionOnly" type="decision">
    SELECT environment() = 'production' OR is_first_sync() OR is_structure_changed()
  </function>

  <lu name="Customer" sourceAvailable="false"
      decision="fnProductionOnly fnIIDFCheckExtractFromSourceInd">
    <table name="customer" source="public.customer" key="id">
      <table name="orders" source="public.orders" key="id" stored="true">
        <link column="customer_id" parent="id"/>
      </table>
    </table>
    <localTable name="summary">
      <column name="spent" type="decimal"/>
      <population name="totals">SELECT decimal_sum(total) AS spent FROM orders</population>
    </localTable>
  </lu>
</staging>
