<staging>
  <extension path="../../build/libluhn.so"/>

  <lu name="Customer" sourceAvailable="false" decision="fnIIDFCheckExtractFromSourceInd">
    <table name="customer" source="public.customer" key="id">
      <table name="device" source="public.device" key="id" stored="true">
        <link column="customer_id" parent="id"/>
      </table>
    </table>
    <localTable name="mistyped_device" key="id">
      <column name="id" type="integer"/>
      <population>SELECT id FROM device WHERE NOT luhn_valid(imei)</population>
    </localTable>
  </lu>
</staging>
